// Fetches what a view needs.

import { get } from "./api.js";

/** The fabric and its jobs. A ServiceAccount without full access gets its own namespace. */
export async function loadFabric({ fabric, namespace }) {
  let session;
  try {
    session = await get(["fabrics"], namespace);
  } catch (problem) {
    if (problem.status !== 403 || namespace || !problem.ownNamespace) throw problem;
    namespace = problem.ownNamespace;
    session = await get(["fabrics"], namespace).catch(() => Promise.reject(problem));
  }
  const { user, fabrics } = session;
  const missing = fabric && !fabrics.includes(fabric) ? fabric : null;
  if (!fabric || missing) [fabric] = fabrics;
  if (!fabric) return { user, fabrics, namespace, missing, jobs: [] };
  const [list, overview] = await Promise.all([
    get(["fabrics", fabric, "jobs"], namespace),
    namespace ? null : get(["fabrics", fabric]),
  ]);
  const { live, stale } = overview ?? list;
  const { jobs, elsewhere } = list;
  return { user, fabrics, fabric, namespace, missing, overview, jobs, elsewhere, live, stale };
}

export const selectionOf = (view) => (view.switch ? `switch ${view.switch}` : view.job && `job ${view.job}`);

/** The selected switch or job, or the problem with it. */
export async function loadSelection(fabric, view) {
  const key = selectionOf(view);
  if (!key || !fabric) return null;
  const path = view.switch ? ["switches", view.switch] : ["jobs", ...view.job.split("/")];
  try {
    return { key, [view.switch ? "switch" : "job"]: await get(["fabrics", fabric, ...path]) };
  } catch (problem) {
    return { key, problem };
  }
}
