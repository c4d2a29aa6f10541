import { writeFileSync } from 'node:fs';
import { pictures } from './pictures.mjs';

for (const { file, svg } of pictures) writeFileSync(file, svg);
