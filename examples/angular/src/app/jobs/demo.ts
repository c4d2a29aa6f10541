import { type HttpErrorResponse, type HttpInterceptorFn, HttpResponse } from '@angular/common/http';
import { inject, Injectable, signal } from '@angular/core';
import { tap } from 'rxjs';
import { type Login, Session } from './session';

/** Not for copying: the server's switches, signing in, and the list of requests. */
@Injectable({ providedIn: 'root' })
export class Demo {
  readonly login = inject(Session).login;
  readonly requests = signal<{ text: string; outcome: () => string }[]>([]);

  async post<Answer>(path: string, body = {}): Promise<Answer> {
    const headers = { 'content-type': 'application/json' };
    const init = { method: 'POST', headers, body: JSON.stringify(body) };
    return (await fetch(`/demo/${path}`, init)).json();
  }

  async signIn(user: string) {
    sessionStorage['user'] = user;
    this.login.set(user ? await this.post<Login>('sign-in', { user }) : undefined);
  }
}

export const logRequests: HttpInterceptorFn = (request, next) => {
  const { requests } = inject(Demo);
  const outcome = signal('Waiting');
  const text = `${request.method} ${request.urlWithParams} ${request.serializeBody() ?? ''}`;
  requests.update((all) => [{ text: text.slice(0, 200), outcome }, ...all.slice(0, 11)]);
  return next(request).pipe(
    tap({
      next: (event) => event instanceof HttpResponse && outcome.set('OK'),
      error: ({ status }: HttpErrorResponse) => outcome.set(`Failed: ${status || 'no answer'}`),
      unsubscribe: () => outcome() === 'Waiting' && outcome.set('Failed: given up'),
    }),
  );
};
