// A plain HTTP API, standing in for a weather service.

import { type Forecast, PLACES } from '../data/places.js';
import { listen } from '../lib/listen.js';
import { think } from '../lib/think.js';

const OFFLINE_STATION = 'RKV';
const DAY_MS = 24 * 60 * 60 * 1000;

async function forecastFor(station: string | null): Promise<[status: number, body: Forecast | { error: string }]> {
  await think(120);
  const place = PLACES.find((candidate) => candidate.station === station);
  if (!place) return [404, { error: 'No such station' }];
  if (station === OFFLINE_STATION) return [503, { error: `Station ${station} has not reported since 03:00` }];
  const days = [1, 2, 3].map((ahead) => {
    const highC = place.typicalHighC + Math.round(Math.random() * 6 - 3);
    return {
      date: new Date(Date.now() + ahead * DAY_MS).toISOString().slice(0, 10),
      sky: place.skies[Math.floor(Math.random() * place.skies.length)] ?? 'cloudy',
      highC,
      lowC: highC - 7,
    };
  });
  return [200, { station: place.station, days }];
}

await listen(async (req, res) => {
  const [status, body] = await forecastFor(new URLSearchParams(req.url?.split('?')[1]).get('station'));
  res.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
});
