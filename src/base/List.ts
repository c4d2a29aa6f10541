/** A member of a list holds its own links, so it can be in only one. */
export interface Listed<T> {
  previous: T | undefined;
  next: T | undefined;
}

/** Members in the order in which they joined. They come and go several times faster than a Set's. */
export class List<T extends Listed<T>> {
  first: T | undefined = undefined;
  private last: T | undefined = undefined;

  has(member: T): boolean {
    return member.previous !== undefined || member === this.first;
  }

  /** Puts a member last, whether or not it was in the list. */
  push(member: T): void {
    this.delete(member);
    const { last } = this;
    if (last === undefined) this.first = member;
    else last.next = member;
    member.previous = last;
    this.last = member;
  }

  delete(member: T): void {
    if (!this.has(member)) return;
    const { previous, next } = member;
    if (previous === undefined) this.first = next;
    else previous.next = next;
    if (next === undefined) this.last = previous;
    else next.previous = previous;
    member.previous = member.next = undefined;
  }
}
