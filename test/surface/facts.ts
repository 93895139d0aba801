/**
 * The public surface as lines of text, each about one subject:
 *
 *   SUBJECT : PROMISE    what users may rely on. Losing one is a break
 *   SUBJECT ! BURDEN     what users have to do or allow for. A new one, on a subject that was pinned, is a break
 */

export const promise = (subject: string, text: unknown) => `${subject} : ${text}`;
export const burden = (subject: string, text: string) => `${subject} ! ${text}`;

const split = (fact: string) => /^(.*?) ([:!]) /.exec(fact).slice(1);
const isBurden = (fact: string) => split(fact)[1] === '!';

export function findBreaks(pinned: string[], current: string[]): string[] {
  const [before, now] = [new Set(pinned), new Set(current)];
  const subjects = new Set(pinned.map((fact) => split(fact)[0]));
  const lost = pinned.filter((fact) => !isBurden(fact) && !now.has(fact));
  const imposed = [...now].filter((fact) => isBurden(fact) && !before.has(fact) && subjects.has(split(fact)[0]));
  return [...lost.map((fact) => `Lost: ${fact}`), ...imposed.map((fact) => `Imposed: ${fact}`)];
}

/** The schemas that a value may match. Objects in a union are told apart by their constant field. */
function variantsOf(subject: string, schema) {
  const flatten = (one) => (one.anyOf ?? one.oneOf)?.flatMap(flatten) ?? [one];
  return flatten(schema).map((variant) => {
    const values = variant.enum ?? ('const' in variant ? [variant.const] : []);
    const tag = ['type', 'kind']
      .map((name) => variant.properties?.[name])
      .map((field) => field?.const ?? (field?.enum?.length === 1 ? field.enum[0] : undefined))
      .find(Boolean);
    const types: string[] = [variant.type ?? 'any'].flat();
    return { variant, values, types, path: tag ? `${subject}<${tag}>` : subject };
  });
}

function childrenOf(path: string, { properties = {}, items, additionalProperties, patternProperties = {} }) {
  const others = [additionalProperties, ...Object.values(patternProperties)].filter((one) => typeof one === 'object');
  return [
    ...Object.entries(properties).map(([name, schema]) => ({ name, subject: `${path}.${name}`, schema })),
    ...[items ?? []].flat().map((schema) => ({ name: undefined, subject: `${path}[]`, schema })),
    ...others.map((schema) => ({ name: undefined, subject: `${path}.*`, schema })),
  ];
}

/** For a JSON Schema of what users send. */
export function inputFacts(subject: string, schema): string[] {
  return variantsOf(subject, schema).flatMap(({ variant, values, types, path }) => [
    ...(values.length > 0 ? values.map((value) => JSON.stringify(value)) : types).map((one) => promise(path, one)),
    ...('default' in variant ? [promise(path, `by default ${JSON.stringify(variant.default)}`)] : []),
    ...(variant.required ?? []).map((name) => burden(path, `requires ${name}`)),
    ...childrenOf(path, variant).flatMap((child) => inputFacts(child.subject, child.schema)),
  ]);
}

/** For a JSON Schema of what users read. A new value of an enumeration is an addition. */
export function outputFacts(subject: string, schema): string[] {
  const variants = variantsOf(subject, schema);
  const types = new Set<string>(variants.flatMap((one) => one.types));
  const nulls = types.delete('null') ? [burden(subject, 'may be null')] : [];
  return [
    promise(subject, [...types].sort().join(' or ') || 'null'),
    ...nulls,
    ...variants.flatMap(({ variant, values, path }) => [
      ...values.map((value) => promise(path, JSON.stringify(value))),
      ...childrenOf(path, variant).flatMap((child) => [
        ...outputFacts(child.subject, child.schema),
        ...(child.name && !variant.required?.includes(child.name) ? [burden(child.subject, 'may be absent')] : []),
      ]),
    ]),
  ];
}

/** For an output that has no schema, from a sample of it. */
export function sampleFacts(subject: string, value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => sampleFacts(`${subject}[]`, item));
  if (typeof value !== 'object' || value === null) return [promise(subject, typeof value)];
  return Object.entries(value).flatMap(([name, inner]) => sampleFacts(`${subject}.${name}`, inner));
}

interface Parameter {
  type: string;
  isRequired: boolean;
}

/** For a function's arguments or a command's, which are known by their places. */
export function positionalFacts(subject: string, parameters: Parameter[]): string[] {
  return parameters.flatMap(({ type, isRequired }, index) => [
    promise(subject, `argument ${index + 1} is ${type}`),
    ...(isRequired ? [burden(subject, `requires argument ${index + 1}`)] : []),
  ]);
}
