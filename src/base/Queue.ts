interface Link<T> {
  readonly value: T;
  next: Link<T> | undefined;
}

/**
 * First in, first out. Linked, because `Array#shift` takes linear time on a long backlog; the
 * first value needs no link, because most of the time there is no second.
 */
export class Queue<T> {
  size = 0;
  first: T | undefined = undefined;
  #second: Link<T> | undefined;
  #last: Link<T> | undefined;

  push(value: T): void {
    if (this.size++) {
      const link = { value, next: undefined };
      this.#last = this.#last ? (this.#last.next = link) : (this.#second = link);
    } else {
      this.first = value;
    }
  }

  shift(): T | undefined {
    const first = this.first;
    if (this.size) {
      this.first = this.#second?.value;
      this.#second = this.#second?.next;
      if (--this.size < 2) this.#last = undefined;
    }
    return first;
  }
}
