// Applications re-export this whole file beside their own workflows, so it exports the workflow alone.
export { backfill } from './backfill';
