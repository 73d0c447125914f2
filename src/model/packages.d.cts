export function loadAnthropic(): typeof import('@ai-sdk/anthropic/internal');
export function loadPrices(): typeof import('@pydantic/genai-prices');
