import { bootstrapApplication } from '@angular/platform-browser';
import { App } from './app/app';
import { providers } from './app/config';

bootstrapApplication(App, { providers }).catch(console.error);
