import { DecimalPipe } from '@angular/common';
import { Component, inject } from '@angular/core';
import { Charts } from './charts';
import { KiB, MEAN_EVENT_BYTES, Pipeline } from './pipeline';
import { Slider } from './slider';

@Component({
  selector: 'app-live',
  imports: [Charts, DecimalPipe, Slider],
  templateUrl: './live.html',
  styleUrl: './live.css',
})
export class Live {
  protected readonly KiB = KiB;
  protected readonly eventBytes = MEAN_EVENT_BYTES;
  protected readonly pipeline = inject(Pipeline);
}
