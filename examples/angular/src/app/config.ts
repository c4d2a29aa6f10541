import { provideHttpClient, withFetch, withInterceptors } from '@angular/common/http';
import { provideZoneChangeDetection, provideZonelessChangeDetection } from '@angular/core';
import { provideRouter } from '@angular/router';
import { provideEffects } from '@ngrx/effects';
import { provideStore } from '@ngrx/store';
import { confirmUnsaved } from './jobs/autosave';
import { logRequests } from './jobs/demo';
import { Jobs } from './jobs/jobs';
import { orders, sendOrders } from './jobs/orders';
import { addToken } from './jobs/session';
import { batchUsers } from './jobs/users';
import { Live } from './live/live';

/** The same code runs both ways; the build's `zone` configuration adds zone.js. */
export const usesZone = 'Zone' in globalThis;

export const providers = [
  usesZone ? provideZoneChangeDetection() : provideZonelessChangeDetection(),
  provideHttpClient(withFetch(), withInterceptors([batchUsers, addToken, logRequests])),
  provideRouter([
    { path: '', component: Live },
    { path: 'jobs', component: Jobs, canDeactivate: [confirmUnsaved] },
  ]),
  provideStore({ orders }),
  provideEffects({ sendOrders }),
];
