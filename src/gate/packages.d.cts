export function loadAjv2019(): typeof import('ajv').Ajv;
export function loadAjv2020(): typeof import('ajv').Ajv;
export function loadAjvFormats(): typeof import('ajv-formats').default;
export function loadRe2(): typeof import('re2js');
export function loadProviderUtils(): {
  zodSchema(schema: object, options: { useReferences: boolean }): { jsonSchema: object };
};
