import type { ReactNode } from 'react';
import type { Binding } from '../api/index.js';
import { type Draft, FIELD_NAMES, valueProblem } from '../draft/index.js';
import { AreaField, Section, TextField } from '../ui/index.js';

const BINDINGS: [keyof Binding, string, string][] = [
  ['agentType', 'Type of agent', 'None'],
  ['agentId', 'One agent’s id', 'None'],
  ['tenant', 'Tenant', 'Any'],
  ['domain', 'Domain', 'Any'],
  ['framework', 'Framework', 'Any'],
];

const NUMBERS = [
  ['temperature', 'Lower is steadier.'],
  ['maxOutputTokens', 'In tokens.'],
  ['topP', 'From 0 to 1.'],
] as const;

const JSON_FIELDS = [
  ['settings', 'Any other setting, such as {"seed": 7}.'],
  ['tools', 'A list of {name, description, parameters}.'],
  ['signals', 'Which field states confidence, and which must quote the input.'],
  ['metadata', 'Kept with the version, and never acted on.'],
] as const;

export function SetupForm({ draft: { form, edit } }: { draft: Draft }): ReactNode {
  return (
    <div className="pad stack loose">
      <AreaField
        label="Description"
        hint="For your colleagues. The model does not see it."
        value={form.description}
        onChange={(description) => edit({ description })}
      />
      <Section title="Binding" hint="Agents that match get this prompt without asking for it by name.">
        <div className="columns pairs">
          {BINDINGS.map(([key, label, unset]) => (
            <TextField
              key={key}
              label={label}
              placeholder={unset}
              value={form.bind[key] ?? ''}
              onChange={(value) => edit({ bind: { ...form.bind, [key]: value || undefined } })}
            />
          ))}
        </div>
      </Section>
      <Section title="Model" hint="An agent’s own model comes first. Fallbacks follow, after commas.">
        <TextField
          label="Provider and model"
          placeholder="provider/model"
          value={form.model}
          onChange={(model) => edit({ model })}
        />
        <div className="columns triples">
          {NUMBERS.map(([key, hint]) => (
            <TextField
              key={key}
              label={FIELD_NAMES[key]}
              hint={hint}
              placeholder="Default"
              inputMode="decimal"
              value={form[key]}
              onChange={(value) => edit({ [key]: value })}
            />
          ))}
        </div>
      </Section>
      <details>
        <summary>For developers</summary>
        <div className="stack">
          {JSON_FIELDS.map(([key, hint]) => (
            <AreaField
              key={key}
              code
              label={FIELD_NAMES[key]}
              hint={hint}
              error={form[key].trim() ? valueProblem({ text: form[key], json: true }) : undefined}
              value={form[key]}
              onChange={(text) => edit({ [key]: text })}
            />
          ))}
        </div>
      </details>
    </div>
  );
}
