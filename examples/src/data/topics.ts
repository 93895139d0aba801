import type { Language } from './places.js';

/** What a model would come up with, written down so that the demo needs none. The company and its figures are made up. */
export interface Topic {
  keyword: string;
  language: Language;
  title: string;
  facts: string[];
  draft: string;
  /** The reviewer's objection to the first draft, and the sentence with which the writer meets it. */
  revision?: { objection: string; addition: string };
}

export const TOPICS: Topic[] = [
  {
    keyword: 'checkout outage',
    language: 'en',
    title: "Tuesday's checkout outage",
    facts: [
      'Checkout failed for 41 minutes from 14:07 UTC',
      'A certificate on the payment gateway had expired',
      '1,284 orders were retried and none was charged twice',
    ],
    draft:
      'On Tuesday, checkout was unavailable for 41 minutes. A certificate on our payment gateway had expired, and the alert meant to warn us went to a retired mailbox. All 1,284 affected orders have since gone through, and nobody was charged twice.',
    revision: {
      objection: 'It says what broke, but not what will stop it happening again.',
      addition:
        'Certificates now renew automatically, and the on-call engineer is paged 30 days before any of them expires.',
    },
  },
  {
    keyword: 'offline mode',
    language: 'en',
    title: 'Offline mode is here',
    facts: [
      'Maps and tickets are stored for up to 30 days',
      'Offline use was the most requested feature in the spring survey',
      'A city download averages 38 MB',
    ],
    draft:
      'No signal in the metro? Your maps and tickets now work without one. Download a city before you leave, about 38 MB, and it stays on your phone for 30 days. You asked for this more than for anything else, so thank you for your patience.',
  },
  {
    keyword: 'night trains',
    language: 'en',
    title: 'Night trains are filling up',
    facts: [
      'Sleeper bookings rose 34% year on year',
      'Vienna to Venice sells out 19 days ahead on average',
      'Two in five passengers had never taken a sleeper',
    ],
    draft:
      'Our sleeper bookings are up 34% on last year, and two in five passengers are trying one for the first time. Vienna to Venice is the favourite, and sells out about 19 days ahead. If you want a cabin to yourself, book a month early.',
  },
  {
    keyword: 'refund policy',
    language: 'en',
    title: 'A simpler refund policy',
    facts: [
      'Refund questions are 27% of support tickets',
      'The free cancellation window grows from 24 to 48 hours',
      'The median refund takes 3 working days',
    ],
    draft:
      'You now have 48 hours to cancel any booking for free, twice as long as before. There is no form: open the booking and tap Cancel. Most refunds arrive within three working days.',
    revision: {
      objection: 'Readers will ask whether this covers bookings that they have already made.',
      addition: 'This also applies to every booking made before today.',
    },
  },
  {
    keyword: 'vélos',
    language: 'fr',
    title: 'Les vélos montent à bord',
    facts: [
      '12 lignes régionales acceptent les vélos non démontés',
      'La réservation coûte 3 € par trajet',
      '8 places sont prévues par rame',
    ],
    draft:
      "Bonne nouvelle pour les cyclistes : douze lignes régionales acceptent désormais les vélos sans démontage. La place se réserve avec le billet, pour 3 € par trajet. Il n'y en a que huit par rame, alors pensez-y tôt pour les week-ends d'été.",
  },
  {
    keyword: '手荷物',
    language: 'ja',
    title: '手荷物配送サービスのお知らせ',
    facts: ['午前11時までの受付で当日配送', '料金は1個あたり1,800円', '提携ホテルは京都と大阪の240軒'],
    draft:
      '駅からホテルまで、手荷物を当日中にお届けするサービスを始めました。午前11時までにお預けいただければ、京都と大阪の提携ホテル240軒へ配送します。料金は1個1,800円です。身軽に観光をお楽しみください。',
  },
  {
    keyword: 'loyalty',
    language: 'en',
    title: 'Our new loyalty programme',
    facts: [
      'Members earn 2 points for each euro',
      'Points expire after 24 months',
      'No comparison with other programmes has been made',
    ],
    draft:
      'Earn two points for every euro, and spend them on any seat on any day. It is guaranteed to be the most generous programme in Europe. Join today and your next trip could be on us.',
  },
];

export function topicOf(text: string): Topic | undefined {
  return TOPICS.find(({ keyword }) => text.toLowerCase().includes(keyword));
}
