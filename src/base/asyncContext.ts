/** An `AsyncLocalStorage` context, to run code in later. */
export interface AsyncContext {
  runInAsyncScope<This, Args extends unknown[]>(
    task: (this: This, ...args: Args) => void,
    self?: This,
    ...args: Args
  ): void;
}

/** Reached without an import, which a browser's bundler would try to resolve. */
const hooks = /* @__PURE__ */ (() =>
  (globalThis as { process?: Partial<NodeJS.Process> }).process?.getBuiltinModule?.(
    'node:async_hooks',
  ))();

const NO_CONTEXT: AsyncContext = {
  runInAsyncScope: (task, self, ...args) => task.apply(self as never, args),
};

/** The context of the caller. Outside Node there is none. */
export function captureContext(): AsyncContext {
  return hooks ? new hooks.AsyncResource('rxjs-batching') : NO_CONTEXT;
}
