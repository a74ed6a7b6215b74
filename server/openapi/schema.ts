// A short notation for the parts of an OpenAPI 3.1 document.
export type Schema = Record<string, unknown>;
export type Fields = Record<string, Schema>;

export const text: Schema = { type: "string" };
export const whole: Schema = { type: "integer", format: "int64" };
export const real: Schema = { type: "number" };
export const flag: Schema = { type: "boolean" };
export const epoch: Schema = { ...whole, description: "Milliseconds since 1970" };

export const told = (schema: Schema, description: string): Schema => ({ ...schema, description });
export const oneOf = (...names: string[]): Schema => ({ ...text, enum: names });
export const listOf = (items: Schema): Schema => ({ type: "array", items });
export const mapOf = (values: Schema): Schema => ({ type: "object", additionalProperties: values });
export const orNull = (schema: Schema): Schema => ({ anyOf: [schema, { type: "null" }] });

// Fields of one type, from their names with spaces between them.
export const each = (schema: Schema, names: string): Fields =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, schema]));

// A field whose name ends in a question mark may be absent.
export function object(fields: Fields): Schema {
  const properties = Object.entries(fields).map(([name, schema]) => [name.replace(/\?$/, ""), schema] as const);
  const required = Object.keys(fields).filter((name) => !name.endsWith("?"));
  return { type: "object", required, properties: Object.fromEntries(properties) };
}

export const namedSchemas: Fields = {};

export function named(name: string, fields: Fields): Schema {
  namedSchemas[name] = object(fields);
  return { $ref: `#/components/schemas/${name}` };
}

export interface Operation {
  method?: "post" | "delete";
  // A leading ~ stands for a run, both with and without its attempt.
  path: string;
  id: string;
  summary: string;
  query?: Fields;
  requiredQuery?: string[];
  body?: Fields;
  status?: number;
  // By media type.
  reply?: Fields;
}

export const json = (schema: Schema): Fields => ({ "application/json": schema });
export const items = (item: Schema): Fields => json(object({ items: listOf(item) }));

export const pageOf = (item: Schema): Fields => ({ ...each(whole, "total offset limit"), items: listOf(item) });

export const paging = (limit: number): Fields => ({
  offset: { ...whole, minimum: 0, default: 0 },
  limit: { ...whole, minimum: 0, maximum: 10_000, default: limit },
});

type Resource = Pick<Operation, "query" | "reply">;

export const paged = (item: Schema, query: Fields = {}, limit = 50): Resource => ({
  query: {
    ...query,
    ...paging(limit),
    format: told({ ...oneOf("json", "csv"), default: "json" }, "CSV has the total in the header X-Total-Count"),
  },
  reply: { ...json(object(pageOf(item))), "text/csv": text },
});
