export interface Skill {
  name: string;
  description: string;
  tags: string[];
  examples: string[];
}

const fieldsOf = (value: unknown) => (typeof value === 'object' && value ? value : {}) as Record<string, unknown>;
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const text = (value: unknown) => (typeof value === 'string' ? value : '');
const texts = (value: unknown) => [...new Set(listOf(value).map(text).filter(Boolean))];

/** What a card says of its agent. A card is kept as it was served, so any field may have the wrong shape. */
export function readCard(card: unknown): { description: string | null; skills: Skill[]; capabilities: string[] } {
  const { description, skills, capabilities } = fieldsOf(card);
  return {
    description: text(description) || null,
    skills: listOf(skills)
      .map(fieldsOf)
      .map((skill) => ({
        name: text(skill.name) || text(skill.id) || 'Unnamed skill',
        description: text(skill.description),
        tags: texts(skill.tags),
        examples: texts(skill.examples),
      })),
    capabilities: Object.entries(fieldsOf(capabilities)).flatMap(([name, offered]) => (offered === true ? name : [])),
  };
}
