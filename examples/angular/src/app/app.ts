import { DecimalPipe, KeyValuePipe } from '@angular/common';
import { ChangeDetectionStrategy, Component, computed, inject } from '@angular/core';
import { Chart, type Series } from './chart';
import { usesZone } from './config';
import { KiB, Pipeline, type Sample } from './pipeline';
import { Slider } from './slider';
import { Telemetry } from './telemetry';

@Component({
  selector: 'app-root',
  imports: [Chart, DecimalPipe, KeyValuePipe, Slider],
  changeDetection: ChangeDetectionStrategy.OnPush,
  templateUrl: './app.html',
  styleUrl: './app.css',
})
export class App {
  protected readonly KiB = KiB;
  protected readonly usesZone = usesZone;
  protected readonly pipeline = inject(Pipeline);
  protected readonly telemetry = inject(Telemetry);
  protected readonly latest = computed(() => this.pipeline.samples().at(-1));

  protected readonly batches = computed((): Series[] => [
    {
      name: 'closed by age',
      shape: 'bars',
      color: 'var(--green)',
      points: this.sizes((trigger) => trigger === 'age'),
    },
    {
      name: 'closed by the budget',
      shape: 'bars',
      color: 'var(--accent)',
      points: this.sizes((trigger) => trigger !== 'age'),
    },
    {
      name: 'per-stream budget',
      shape: 'limit',
      color: 'var(--muted)',
      points: this.trace(({ pool }) => pool.streamBytes / KiB),
    },
  ]);

  protected readonly queue = computed((): Series[] => [
    {
      name: 'most held and not yet being written',
      shape: 'area',
      color: 'var(--blue)',
      points: this.trace(({ queueDepth }) => queueDepth),
    },
  ]);

  protected readonly drops = computed((): Series[] => [
    {
      name: 'no room within 50 ms',
      shape: 'bars',
      color: 'var(--red)',
      points: this.trace(({ dropped }) => dropped),
    },
  ]);

  private trace(read: (sample: Sample) => number): Series['points'] {
    return this.pipeline.samples().map((sample) => [sample.atMs, read(sample)]);
  }

  private sizes(closedBy: (trigger: string) => boolean): Series['points'] {
    return this.pipeline
      .samples()
      .flatMap(({ batches }) => batches.filter(({ trigger }) => closedBy(trigger)))
      .map(({ atMs, bytes }) => [atMs, bytes / KiB]);
  }
}
