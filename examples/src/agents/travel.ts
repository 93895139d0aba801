// An orchestrator behind an ordinary web route: a client of A2A, but not a server.

import { TaskState } from '@a2a-js/sdk';
import express from 'express';
import { type Forecast, type Language, languageOf, PLACES, placesIn } from '../data/places.js';
import { listen } from '../lib/listen.js';
import { asTask, dataOf, request, text, textOf } from '../lib/messages.js';
import { askModel } from '../lib/model.js';
import { peer } from '../lib/peer.js';
import { think } from '../lib/think.js';

const MODEL = { provider: 'openai', name: 'gpt-4o', instructionTokens: 1500 };

const weather = peer('WEATHER_URL');

const FORECAST_QUESTION: Record<Language, (city: string) => string> = {
  en: (city) => `What is the forecast for ${city} over the next three days?`,
  fr: (city) => `Quel temps fera-t-il à ${city} les trois prochains jours ?`,
  ja: (city) => `${city}の今後3日間の天気を教えてください。`,
};

const PACKING: Record<Language, { cold: string; wet: string; mild: string }> = {
  en: { cold: 'Take a warm coat and boots.', wet: 'Take a raincoat.', mild: 'Light layers will do.' },
  fr: {
    cold: 'Prévoyez un manteau chaud et des bottes.',
    wet: 'Prenez un parapluie.',
    mild: 'Une veste légère suffira.',
  },
  ja: {
    cold: '厚手のコートをお持ちください。',
    wet: '傘をお持ちください。',
    mild: '傘は不要で、薄手の上着で十分です。',
  },
};

async function advise(prompt: string): Promise<string> {
  const language = languageOf(prompt);
  const city = placesIn(prompt)[0]?.names[0];
  await askModel(MODEL, prompt, () => think(200).then(() => ({ city })));
  const client = await weather();
  let task = asTask(await client.sendMessage(request([text(city ? FORECAST_QUESTION[language](city) : prompt)])));
  if (task.status?.state === TaskState.TASK_STATE_INPUT_REQUIRED) {
    await think(200);
    task = asTask(await client.sendMessage(request([text('Oregon. The traveller is booked to PDX.')], { task })));
  }
  if (task.status?.state === TaskState.TASK_STATE_REJECTED)
    return 'Tell me a city, and I will check the weather there.';

  const parts = task.artifacts[0]?.parts;
  const forecast = dataOf<Forecast>(parts);
  if (!forecast) throw new Error(`I could not get the forecast for ${city}. Please try again later.`);
  const isWet = forecast.days.some(({ sky }) => sky === 'rain');
  const packing = PACKING[language][forecast.days.some(({ highC }) => highC < 5) ? 'cold' : isWet ? 'wet' : 'mild'];
  const tip = PLACES.find(({ station }) => station === forecast.station)?.tip;
  return askModel(MODEL, [prompt, forecast], async () => {
    await think(300);
    return [textOf(parts), packing, tip].join(language === 'ja' ? '' : ' ');
  });
}

const app = express();
app.post('/prompt', express.json(), async (req, res) => {
  const prompt: unknown = req.body?.prompt;
  if (typeof prompt !== 'string') return void res.status(400).json({ error: 'Send JSON such as {"prompt": "…"}' });
  try {
    res.json({ answer: await advise(prompt) });
  } catch (error) {
    res.status(502).json({ error: (error as Error).message });
  }
});
await listen(app);
