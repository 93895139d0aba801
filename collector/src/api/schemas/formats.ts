export const FILE_FORMAT = 'a2ascope.conversation';

/** Raised only by a change that an older reader would misread. New fields need none. */
export const FILE_VERSION = 1;

export const EXPORT_FORMATS = ['a2ascope', 'otlp', 'mermaid', 'markdown'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

const CSV_LISTS = ['conversations', 'findings', 'agents'] as const;
export type CsvList = (typeof CSV_LISTS)[number];
