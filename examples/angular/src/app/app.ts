import { Component } from '@angular/core';
import { RouterLink, RouterOutlet } from '@angular/router';
import { usesZone } from './config';

@Component({
  selector: 'app-root',
  imports: [RouterLink, RouterOutlet],
  template: `
    <header class="row">
      <h1>rxjs-batching</h1>
      <nav class="row">
        <a routerLink="/">Live charts</a><a routerLink="/jobs">Everyday jobs</a>
      </nav>
      <span class="badge">Angular, {{ usesZone ? 'with zone.js' : 'zoneless' }}</span>
    </header>
    <main><router-outlet /></main>
  `,
})
export class App {
  protected readonly usesZone = usesZone;
}
