import { DecimalPipe } from '@angular/common';
import { Component, computed, inject } from '@angular/core';
import { Chart, series, type Series } from './chart';
import { KiB, Pipeline } from './pipeline';
import type { Slot } from './timeline';

/** The pipeline's last 20 seconds. */
@Component({
  selector: 'app-charts',
  imports: [Chart, DecimalPipe],
  template: `
    <app-chart heading="Batches written" unit="KiB each" [series]="batches()" />
    <app-chart heading="Queue" unit="events" [series]="queue()" />
    <app-chart
      heading="Drops"
      unit="events per 200 ms, {{ dropped() | number }} in view"
      [series]="drops()"
    />
    <footer class="caption"><span>20 s ago</span><span>now</span></footer>
  `,
  styles: `
    footer {
      display: flex;
      justify-content: space-between;
      margin: -12px 0 0 50px;
    }
  `,
})
export class Charts {
  private readonly view = inject(Pipeline).view;

  protected readonly batches = computed(() => [
    series(
      'sent on time',
      'bars',
      'green',
      this.sizes((trigger) => trigger === 'age'),
    ),
    series(
      'cut short by the budget',
      'striped-bars',
      'accent',
      this.sizes((it) => it !== 'age'),
    ),
    series(
      'largest allowed',
      'limit',
      'muted',
      this.trace((slot) => slot.batchLimitBytes / KiB),
    ),
  ]);
  protected readonly queue = computed(() => [
    series(
      'waiting for the writer',
      'area',
      'blue',
      this.trace((slot) => slot.queuedItems),
    ),
  ]);
  protected readonly drops = computed(() => [
    series(
      'dropped because the budget was full',
      'bars',
      'red',
      this.trace((slot) => slot.droppedItems),
    ),
  ]);
  protected readonly dropped = computed(() =>
    this.view().slots.reduce((sum, { droppedItems }) => sum + droppedItems, 0),
  );

  private trace(read: (slot: Slot) => number): Series['points'] {
    return this.view().slots.map((slot) => [this.view().atMs - slot.startMs, read(slot)]);
  }

  private sizes(closedBy: (trigger: string) => boolean): Series['points'] {
    return this.view()
      .slots.flatMap(({ batches }) => batches.filter(({ trigger }) => closedBy(trigger)))
      .map(({ atMs, bytes }) => [this.view().atMs - atMs, bytes / KiB]);
  }
}
