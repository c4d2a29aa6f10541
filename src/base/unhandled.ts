import { Observable } from 'rxjs';

/** Reports an error that has no stream left to go to, as RxJS does: `config.onUnhandledError`. */
export function reportUnhandled(error: unknown): void {
  new Observable((subscriber) => subscriber.error(error)).subscribe();
}
