// The actions that the manual's effect imports.
import { createAction, props } from '@ngrx/store';

export type Todo = { id: number; title: string };
export const save = createAction('save', props<{ todo: Todo }>());
export const saved = createAction('saved', props<{ id: number }>());
export const saveFailed = createAction('saveFailed', props<{ id: number }>());
