interface Link<T> {
  readonly value: T;
  next: Link<T> | undefined;
}

/** First in, first out. Linked, because `Array#shift` takes linear time on a long backlog. */
export class Queue<T> {
  size = 0;
  #head: Link<T> | undefined;
  #tail: Link<T> | undefined;

  get first(): T | undefined {
    return this.#head?.value;
  }

  push(value: T): void {
    const link = { value, next: undefined };
    if (this.#tail) this.#tail.next = link;
    else this.#head = link;
    this.#tail = link;
    this.size++;
  }

  shift(): T | undefined {
    const link = this.#head;
    if (!link) return undefined;
    this.#head = link.next;
    if (!--this.size) this.#tail = undefined;
    return link.value;
  }
}
