import type { HttpInterceptorFn } from '@angular/common/http';
import { computed, inject, Injectable, signal } from '@angular/core';
import { indexedDbStore } from 'rxjs-batching/browser';

export type Login = { user: string; token: string };

@Injectable({ providedIn: 'root' })
export class Session {
  readonly login = signal<Login | undefined>(undefined);
  /** By itself, so that a new token is no change of store. */
  readonly user = computed(() => this.login()?.user);

  /** Each user has stores of their own, so one's edits never go out with another's token. */
  storeOf(name: string) {
    return this.user() ? indexedDbStore(`${name}:${this.user()}`) : undefined;
  }
}

/** It takes the token as the request is made, before anything is awaited. */
export const addToken: HttpInterceptorFn = (request, next) => {
  const token = inject(Session).login()?.token;
  if (!token || !request.url.startsWith('/api/')) return next(request);
  return next(request.clone({ setHeaders: { authorization: `Bearer ${token}` } }));
};
