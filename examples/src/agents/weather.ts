// Answers from an HTTP tool, and asks back when the place is ambiguous.

import { type Forecast, type Language, languageOf, placesIn, type Sky } from '../data/places.js';
import { serveAgent } from '../lib/agent.js';
import { requireUrl } from '../lib/listen.js';
import { data, text, textOf } from '../lib/messages.js';
import { askModel } from '../lib/model.js';
import { think } from '../lib/think.js';

const forecastUrl = requireUrl('FORECAST_URL');

const MODEL = { provider: 'openai', name: 'gpt-4o-mini', instructionTokens: 1100 };

const SKIES: Record<Language, Record<Sky, string>> = {
  en: { sunny: 'sunny', cloudy: 'cloudy', rain: 'rain', snow: 'snow' },
  fr: { sunny: 'soleil', cloudy: 'nuages', rain: 'pluie', snow: 'neige' },
  ja: { sunny: '晴れ', cloudy: 'くもり', rain: '雨', snow: '雪' },
};

async function fetchForecast(station: string): Promise<Forecast> {
  const response = await fetch(`${forecastUrl}/forecast?station=${station}`, { signal: AbortSignal.timeout(20_000) });
  if (response.ok) return (await response.json()) as Forecast;
  const { error } = (await response.json()) as { error: string };
  throw new Error(`The forecast service answered ${response.status}: ${error}`);
}

function summarise(name: string, { days }: Forecast, language: Language): string {
  const skies = days.map(({ sky }) => SKIES[language][sky]);
  const [low, high] = [Math.min(...days.map((day) => day.lowC)), Math.max(...days.map((day) => day.highC))];
  return {
    en: `The next three days in ${name}: ${skies.join(', ')}, between ${low} and ${high} °C.`,
    fr: `Les trois prochains jours à ${name} : ${skies.join(', ')}, entre ${low} et ${high} °C.`,
    ja: `${name}の3日間の天気は${skies.join('、')}。気温は${low}〜${high}℃の見込みです。`,
  }[language];
}

await serveAgent({
  name: 'weather',
  description: 'Gives a three-day forecast for a city.',
  async handle(turn) {
    const question = textOf(turn.openingParts);
    const candidates = placesIn(question);
    if (candidates.length === 0) return turn.reject('I need the name of a city that I have a station for.');
    const said = textOf(turn.parts);
    const place = candidates.find(({ region }) => !region || said.includes(region));
    if (!place) return turn.ask(`Which ${candidates[0]?.names[0]}: ${candidates.map((c) => c.region).join(' or ')}?`);

    turn.working();
    const forecast = await fetchForecast(place.station);
    const name = [place.names[0], place.region].filter(Boolean).join(', ');
    const summary = await askModel(MODEL, [question, forecast], async () => {
      await think(250);
      return summarise(name, forecast, languageOf(question));
    });
    turn.artifact('forecast', [text(summary), data(forecast)]);
    turn.complete();
  },
});
