import { DecimalPipe } from '@angular/common';
import { Component, input, linkedSignal } from '@angular/core';
import type { BehaviorSubject } from 'rxjs';

/** A slider that sets a BehaviorSubject. */
@Component({
  selector: 'app-slider',
  imports: [DecimalPipe],
  template: `
    <label>
      <span class="caption">{{ label() }}</span>
      <span class="figure"
        >{{ value() | number }} <small>{{ unit() }} <ng-content /></small
      ></span>
      <!-- With autocomplete, Back would restore the thumb's place and tell nobody. -->
      <input
        #box
        type="range"
        autocomplete="off"
        [name]="label()"
        [min]="range()[0]"
        [max]="range()[1]"
        [step]="range()[2]"
        [value]="value()"
        (input)="value.set(box.valueAsNumber); subject().next(box.valueAsNumber * scale())"
      />
    </label>
  `,
  // The figure has a line of its own and never wraps, so the thumb stays under the finger.
  styles: `
    label {
      display: grid;
    }
    .figure {
      white-space: nowrap;
    }
    input {
      width: 100%;
      height: 24px;
      margin: 0;
    }
  `,
})
export class Slider {
  readonly label = input.required<string>();
  readonly unit = input.required<string>();
  readonly subject = input.required<BehaviorSubject<number>>();
  /** The subject's value for 1 on the slider. */
  readonly scale = input(1);
  readonly range = input.required<[min: number, max: number, step: number]>();
  readonly value = linkedSignal(() => this.subject().value / this.scale());
}
