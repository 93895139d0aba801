/** How much every engine reads or keeps, so that they all answer alike. */

/** Of a finding in a list. */
export const LISTED_EVIDENCE = 20;
/** A finding that is loaded by id or kind may have lasted for days. */
export const LOADED_EVIDENCE = 500;
/** A death gains evidence with every refused call, for as long as it lasts. */
export const COUNTED_EVIDENCE = 500;
/** Of a group of findings. */
export const EXAMPLES = 5;

/** The latest points of a series that one query returns. */
export const MAX_POINTS = 1000;

/** However old they are, this many stay: of an agent's claims of one sort, and of the facts on a shelf. */
export const KEPT_CLAIMS = 20;
export const KEPT_FACTS = 1000;
