// The current view. It is all in the URL, so any view can be linked to.

export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The current URL with these changes. Null removes a key. */
export function href(changes) {
  const kept = Object.entries({ ...route(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(kept).toString().replaceAll("%2F", "/")}`;
}

export const go = (changes) => location.assign(href(changes));

/** Changes the URL without adding to the history or firing an event. */
export const amend = (changes) => history.replaceState(null, "", href(changes));

export const NOTHING = { switch: null, job: null };
export const jobKey = (job) => `${job.namespace}/${job.name}`;
