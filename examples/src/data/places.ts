export type Language = 'en' | 'fr' | 'ja';
export type Sky = 'sunny' | 'cloudy' | 'rain' | 'snow';

export interface Place {
  station: string;
  /** How people write it. The first is the name used in answers. */
  names: string[];
  /** Set where two places share a name. */
  region?: string;
  typicalHighC: number;
  skies: Sky[];
  tip: string;
}

export const PLACES: Place[] = [
  {
    station: 'LIS',
    names: ['Lisbon'],
    typicalHighC: 23,
    skies: ['sunny', 'sunny', 'cloudy'],
    tip: 'Ride tram 28 before nine, while there are still seats.',
  },
  {
    station: 'EDI',
    names: ['Edinburgh'],
    typicalHighC: 12,
    skies: ['rain', 'cloudy', 'rain'],
    tip: "Keep Arthur's Seat for the driest morning.",
  },
  {
    station: 'CPT',
    names: ['Cape Town'],
    typicalHighC: 25,
    skies: ['sunny', 'cloudy'],
    tip: 'Take the cable car on your first clear day; wind often closes it.',
  },
  {
    station: 'OAX',
    names: ['Oaxaca'],
    typicalHighC: 28,
    skies: ['sunny', 'sunny', 'rain'],
    tip: 'See Monte Albán early, because there is hardly any shade.',
  },
  {
    station: 'PDX',
    names: ['Portland'],
    region: 'Oregon',
    typicalHighC: 16,
    skies: ['rain', 'cloudy'],
    tip: "If it pours, Powell's Books can absorb a whole afternoon.",
  },
  {
    station: 'PWM',
    names: ['Portland'],
    region: 'Maine',
    typicalHighC: 13,
    skies: ['cloudy', 'sunny'],
    tip: 'The mailboat ferry is the cheapest tour of Casco Bay.',
  },
  {
    station: 'RKV',
    names: ['Reykjavik'],
    typicalHighC: 4,
    skies: ['snow', 'cloudy'],
    tip: 'Check the road conditions before you leave town.',
  },
  {
    station: 'LYS',
    names: ['Lyon'],
    typicalHighC: 18,
    skies: ['cloudy', 'sunny', 'rain'],
    tip: "En cas d'averse, réfugiez-vous dans les traboules du Vieux Lyon.",
  },
  {
    station: 'YUL',
    names: ['Montréal', 'Montreal'],
    typicalHighC: -3,
    skies: ['snow', 'sunny'],
    tip: 'La ville souterraine permet de traverser le centre sans manteau.',
  },
  {
    station: 'UKY',
    names: ['京都', 'Kyoto'],
    typicalHighC: 19,
    skies: ['sunny', 'cloudy', 'rain'],
    tip: '伏見稲荷は朝早く行くと空いています。',
  },
  {
    station: 'SPK',
    names: ['札幌', 'Sapporo'],
    typicalHighC: -1,
    skies: ['snow', 'snow', 'cloudy'],
    tip: '歩道が凍るので、滑りにくい靴がおすすめです。',
  },
];

export function placesIn(text: string): Place[] {
  return PLACES.filter(({ names }) => names.some((name) => text.toLowerCase().includes(name.toLowerCase())));
}

export function languageOf(text: string): Language {
  if (/[\p{Script=Hiragana}\p{Script=Katakana}]/u.test(text)) return 'ja';
  return /\b(je|nous|quel|quelle|les|une|pour)\b/i.test(text) ? 'fr' : 'en';
}

export interface Forecast {
  station: string;
  days: { date: string; sky: Sky; highC: number; lowC: number }[];
}
