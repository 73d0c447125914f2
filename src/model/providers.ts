import { checkOptions, InputError } from '../core/index.js';
import { defined } from '../data/index.js';

export type ProviderName = 'openai' | 'anthropic' | 'google' | 'ollama' | 'compatible';

/** Where a provider is, and the operator's key for it. */
export interface ProviderAccount {
  baseURL: string;
  apiKey: string | undefined;
}

/** The operator's base URLs and keys. What is left out comes from the providers' usual environment variables. */
export type ProviderConfig = { readonly [Name in ProviderName]?: Partial<ProviderAccount> };

interface Provider {
  /** Environment variables, in order of precedence. */
  keyVariables: readonly string[];
  urlVariables: readonly string[];
  needsKey: boolean;
  defaultURL?: string;
  /** Added to a base URL that has no path, because the provider's own tools leave it out. */
  apiPath?: string;
  headers(apiKey: string | undefined): Record<string, string | undefined>;
}

const bearer: Provider['headers'] = (apiKey) => ({ authorization: apiKey && `Bearer ${apiKey}` });

const PROVIDERS: Record<ProviderName, Provider> = {
  openai: {
    keyVariables: ['OPENAI_API_KEY'],
    urlVariables: ['OPENAI_BASE_URL'],
    needsKey: true,
    defaultURL: 'https://api.openai.com/v1',
    headers: (apiKey) => ({
      ...bearer(apiKey),
      'openai-organization': fromEnvironment(['OPENAI_ORG_ID']),
      'openai-project': fromEnvironment(['OPENAI_PROJECT_ID']),
    }),
  },
  anthropic: {
    keyVariables: ['ANTHROPIC_API_KEY'],
    urlVariables: ['ANTHROPIC_BASE_URL'],
    needsKey: true,
    defaultURL: 'https://api.anthropic.com',
    apiPath: '/v1',
    headers: (apiKey) => ({ 'x-api-key': apiKey, 'anthropic-version': '2023-06-01' }),
  },
  google: {
    keyVariables: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    urlVariables: ['GOOGLE_GENERATIVE_AI_BASE_URL', 'GOOGLE_GEMINI_BASE_URL'],
    needsKey: true,
    defaultURL: 'https://generativelanguage.googleapis.com',
    apiPath: '/v1beta',
    headers: (apiKey) => ({ 'x-goog-api-key': apiKey }),
  },
  ollama: {
    keyVariables: ['OLLAMA_API_KEY'],
    urlVariables: ['OLLAMA_BASE_URL', 'OLLAMA_HOST'],
    needsKey: false,
    defaultURL: 'http://127.0.0.1:11434',
    apiPath: '/v1',
    headers: bearer,
  },
  compatible: {
    keyVariables: ['CUECARD_COMPATIBLE_API_KEY'],
    urlVariables: ['CUECARD_COMPATIBLE_BASE_URL'],
    needsKey: false,
    headers: bearer,
  },
};

/** Genkit's names, which `.prompt` files use. */
const ALIASES = new Map([['googleai', 'google']]);
const MAX_NAME_LENGTH = 256;
/** Gemini's model id becomes part of the request's path, so it must not be able to leave it. */
const GEMINI_ID = /^((models|tunedModels)\/)?\w[\w.-]*$/;

/** Splits `provider/id`. The id may hold further slashes. */
export function parseModelName(name: string): { provider: ProviderName; modelId: string } {
  if (name.length > MAX_NAME_LENGTH) throw unknownModel(`A model's name is ${MAX_NAME_LENGTH} characters at most.`);
  const [, written = '', modelId = ''] = /^([^/]+)\/(.+)$/.exec(name.trim()) ?? [];
  const prefix = written.toLowerCase();
  const provider = ALIASES.get(prefix) ?? prefix;
  if (!Object.hasOwn(PROVIDERS, provider)) {
    const problem = written ? `has the unknown provider "${written}"` : 'is not of the form provider/id';
    const names = Object.keys(PROVIDERS).join(', ');
    throw unknownModel(
      `The model "${name}" ${problem}. Start it with one of ${names} (as in "openai/gpt-5.6"), or use "simulated".`,
    );
  }
  if (provider === 'google' && !GEMINI_ID.test(modelId)) {
    throw unknownModel(`"${modelId}" is not a Gemini model's id. Write it as in "google/gemini-3.5-flash".`);
  }
  return { provider: provider as ProviderName, modelId };
}

/** With a misspelt `baseURL`, calls would go to the provider's own address. */
export function checkProviders(config: ProviderConfig): void {
  checkOptions(config, '`providers`', Object.keys(PROVIDERS) as ProviderName[]);
  for (const [name, account] of Object.entries(config)) {
    if (account) checkOptions(account, `\`providers.${name}\``, ['baseURL', 'apiKey']);
  }
}

/** A provider's account and the headers that go with it, or an error that says what to set. */
export function accountOf(
  name: ProviderName,
  config: ProviderConfig,
): ProviderAccount & { headers: Record<string, string> } {
  const { keyVariables, urlVariables, needsKey, defaultURL, apiPath, headers } = PROVIDERS[name];
  const apiKey = config[name]?.apiKey?.trim() || fromEnvironment(keyVariables);
  const url = config[name]?.baseURL?.trim() || fromEnvironment(urlVariables) || defaultURL;
  const missing = (what: string, variable: string | undefined, field: string): InputError =>
    new InputError(`${name}/ models need ${what}. Set ${variable}, or pass providers.${name}.${field}.`, {
      code: 'provider_not_configured',
    });
  if (needsKey && !apiKey) throw missing('an API key', keyVariables[0], 'apiKey');
  const baseURL = url && toBaseURL(name === 'ollama' ? withOllamaDefaults(url) : url, apiPath);
  if (!baseURL) throw missing('an http or https base URL', urlVariables[0], 'baseURL');
  return { baseURL, apiKey, headers: defined(headers(apiKey)) as Record<string, string> };
}

/** An http(s) URL whose path has no trailing slash, or undefined. `apiPath` stands in for a missing path. */
export function toBaseURL(url: string, apiPath = ''): string | undefined {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed?.protocol !== 'http:' && parsed?.protocol !== 'https:') return undefined;
  return parsed.origin + (parsed.pathname.replace(/\/+$/, '') || apiPath) + parsed.search;
}

/** `OLLAMA_HOST` may be a bare host, with or without a port. */
function withOllamaDefaults(host: string): string {
  if (host.includes('://')) return host;
  return `http://${host}${/:\d+/.test(host) ? '' : ':11434'}`;
}

function fromEnvironment(variables: readonly string[]): string | undefined {
  return variables.map((variable) => process.env[variable]?.trim()).find(Boolean);
}

function unknownModel(message: string): InputError {
  return new InputError(message, { code: 'unknown_model' });
}
