import { DecimalPipe } from '@angular/common';
import { Component, computed, input } from '@angular/core';
import { WINDOW_MS } from './timeline';

/** Series of one chart differ in shape, so that none is known by its colour alone. */
export const series = (
  name: string,
  shape: 'bars' | 'striped-bars' | 'area' | 'limit',
  color: string,
  points: [ageMs: number, value: number][],
) => ({ name, shape, color: `var(--${color})`, points });
export type Series = ReturnType<typeof series>;

/** One panel of the chart. It draws in a box of 100 by 100, which the page stretches. */
@Component({
  selector: 'app-chart',
  imports: [DecimalPipe],
  template: `
    <header class="row">
      <h2>
        {{ heading() }} <small>{{ unit() }}</small>
      </h2>
      @for (one of series(); track one.name) {
        <span class="key caption"
          ><i [class]="one.shape" [style.color]="one.color"></i>{{ one.name }}</span
        >
      }
    </header>
    <div class="axis caption">
      <span>{{ top() | number }}</span><span>{{ top() / 2 | number }}</span
      ><span>0</span>
    </div>
    <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" [attr.aria-label]="heading()">
      <path class="grid" d="M0,0H100M0,50H100M0,100H100" />
      @for (one of series(); track one.name) {
        <path [class]="one.shape" [style.color]="one.color" [attr.d]="path(one)" />
      }
    </svg>
  `,
  styleUrl: './chart.css',
})
export class Chart {
  readonly heading = input.required<string>();
  readonly unit = input.required<string>();
  readonly series = input.required<readonly Series[]>();

  /** The round number at the top of the axis. */
  protected readonly top = computed(() => {
    const values = this.series().flatMap(({ points }) => points.map(([, value]) => value));
    const highest = Math.max(10, ...values);
    const step = 10 ** Math.floor(Math.log10(highest)) / 2;
    return Math.ceil(highest / step) * step;
  });

  protected path({ shape, points }: Series): string {
    if (points.length === 0) return '';
    const spots = points.map(([ageMs, value]) => ({
      x: Math.max(0, 100 - (100 * ageMs) / WINDOW_MS),
      y: 100 - (100 * value) / this.top(),
    }));
    if (shape === 'bars' || shape === 'striped-bars')
      return spots.map(({ x, y }) => `M${x},100V${y}`).join('');
    const [first] = spots;
    return shape === 'limit'
      ? `M${first.x},${first.y}${spots.map(({ x, y }) => `H${x}V${y}`).join('')}H100`
      : `M${first.x},100${spots.map(({ x, y }) => `L${x},${y}`).join('')}V100`;
  }
}
