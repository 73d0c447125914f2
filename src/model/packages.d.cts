export function loadAnthropic(): typeof import('@ai-sdk/anthropic/internal');
