import { DecimalPipe } from '@angular/common';
import { ChangeDetectionStrategy, Component, inject, input, linkedSignal } from '@angular/core';
import type { BehaviorSubject } from 'rxjs';
import { Telemetry } from './telemetry';

/** A slider that sets a BehaviorSubject, and records where it was let go. */
@Component({
  selector: 'app-slider',
  imports: [DecimalPipe],
  changeDetection: ChangeDetectionStrategy.OnPush,
  template: `
    <label>
      <span class="caption">{{ label() }}</span>
      <span class="figure"
        >{{ value() | number }} <small>{{ unit() }}</small></span
      >
      <input
        #range
        type="range"
        [min]="min()"
        [max]="max()"
        [step]="step()"
        [value]="value()"
        [style.--filled.%]="(100 * (value() - min())) / (max() - min())"
        (input)="set(range.valueAsNumber)"
        (change)="telemetry.record('slider', { label: label(), value: value() })"
      />
    </label>
  `,
  styles: `
    label {
      display: grid;
      gap: 4px;
    }
    input {
      appearance: none;
      height: 6px;
      margin: 10px 0 8px;
      border-radius: 3px;
      background: linear-gradient(to right, var(--accent) var(--filled), var(--line) 0);
      cursor: pointer;
    }
    input:focus-visible {
      outline: 2px solid var(--accent);
      outline-offset: 8px;
    }
    input::-webkit-slider-thumb {
      appearance: none;
      width: 18px;
      height: 18px;
      border: 4px solid var(--accent);
      border-radius: 50%;
      background: white;
    }
  `,
})
export class Slider {
  readonly label = input.required<string>();
  readonly unit = input.required<string>();
  readonly subject = input.required<BehaviorSubject<number>>();
  /** The subject's value for 1 on the slider. */
  readonly scale = input(1);
  readonly min = input(0);
  readonly max = input.required<number>();
  readonly step = input.required<number>();

  protected readonly telemetry = inject(Telemetry);
  protected readonly value = linkedSignal(() => this.subject().value / this.scale());

  protected set(value: number): void {
    this.value.set(value);
    this.subject().next(value * this.scale());
  }
}
