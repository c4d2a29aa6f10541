/** The writes that run on a budget, in the order in which they began. */
export class RunningWrites {
  /** How many have begun so far, which marks this moment. */
  begun = 0;
  private readonly numbers = new Map<object, number>();

  add(write: object): void {
    this.numbers.set(write, this.begun++);
  }

  delete(write: object): void {
    this.numbers.delete(write);
  }

  /** Whether one that began before that moment still runs. */
  hasOneFromBefore(moment: number): boolean {
    const [oldest = moment] = this.numbers.values();
    return oldest < moment;
  }
}
