import { HttpClient, HttpErrorResponse, HttpResponse } from '@angular/common/http';
import { type HttpInterceptorFn, httpResource } from '@angular/common/http';
import { Component, inject, Injectable, input } from '@angular/core';
import { map, timeout } from 'rxjs';
import { injectBatchLoader } from 'rxjs-batching/angular';
import { timeoutMs } from './failures';

type User = { id: number; name: string };

/** The lookups of one turn become one GET, with each id once. */
@Injectable({ providedIn: 'root' })
export class Users {
  private readonly http = inject(HttpClient);
  readonly loader = injectBatchLoader(
    (id: number[]) =>
      this.http.get<User[]>('/api/users', { params: { id } }).pipe(timeout(timeoutMs)),
    { resultOf: (found, id) => found.find((user) => user.id === id) },
  );
}

/** Answers each plain GET of one user from the loader, so that its callers need no change. */
export const batchUsers: HttpInterceptorFn = (request, next) => {
  const { method, urlWithParams: url, headers } = request;
  const id = /^\/api\/users\/(\d+)$/.exec(url)?.[1];
  if (method !== 'GET' || !id || headers.keys().length > 0) return next(request);
  const respond = (body: User | undefined) => {
    if (!body) throw new HttpErrorResponse({ status: 404, url });
    return new HttpResponse({ body, url });
  };
  return inject(Users).loader.load(Number(id)).pipe(map(respond));
};

/** It asks for its own user, and knows nothing of batches. */
@Component({
  selector: 'app-user',
  host: { class: 'badge', '[attr.data-state]': 'user.error() && "Failed"' },
  template: `
    @if (user.error()) {
      {{ user.statusCode() === 404 ? 'No user ' + userId() : 'Failed' }}
    } @else {
      {{ user.value()?.name ?? 'Loading' }}
    }
  `,
})
export class UserName {
  readonly userId = input.required<number>();
  protected readonly user = httpResource<User>(() => `/api/users/${this.userId()}`);
}
