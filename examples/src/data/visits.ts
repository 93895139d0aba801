/** What the demo's users ask for. */
export type Visit =
  | { to: 'travel'; prompt: string }
  | {
      to: 'coordinator';
      brief: string;
      /** The answer if the coordinator asks a question. Without one, the user leaves it waiting. */
      answer?: string;
      /** The user changes their mind once the work has begun. */
      cancels?: boolean;
    };

/** These are played first, in this order. Between them they show everything that the agents can do. */
export const OPENING_VISITS: Visit[] = [
  { to: 'travel', prompt: "I'm in Lisbon from Friday to Sunday. What should I pack?" },
  { to: 'coordinator', brief: "Write a short update for customers about Tuesday's checkout outage." },
  { to: 'travel', prompt: '週末に京都へ行きます。傘は必要ですか？' },
  { to: 'travel', prompt: 'Is this a good weekend to see the northern lights near Reykjavik?' },
  { to: 'coordinator', brief: 'We need an announcement of offline mode.', answer: 'People who commute by metro.' },
  { to: 'travel', prompt: 'Will I need a raincoat in Portland this weekend?' },
  { to: 'coordinator', brief: 'Rédige une annonce pour les voyageurs sur les vélos à bord des trains.' },
  { to: 'coordinator', brief: 'Summarise the 2031 lunar timetable for the board.' },
  { to: 'coordinator', brief: 'Draft a blog post for subscribers on night trains.', cancels: true },
  { to: 'coordinator', brief: 'Write a bold launch email for members about the loyalty programme.' },
  { to: 'coordinator', brief: 'Put together something on night trains.' },
];

/** After that, visits are drawn from these, and now and then from the opening ones. */
export const EVERYDAY_VISITS: Visit[] = [
  { to: 'travel', prompt: 'Je passe le week-end à Lyon. Quel temps fera-t-il ?' },
  { to: 'travel', prompt: 'Nous arrivons à Montréal vendredi avec les enfants. Faut-il des bottes ?' },
  { to: 'travel', prompt: '札幌に三日間出張します。どんな服装がいいですか？' },
  { to: 'travel', prompt: 'Three days in Edinburgh with my parents. Any chance of staying dry?' },
  { to: 'travel', prompt: 'We want to hike Table Mountain. How does Cape Town look this week?' },
  { to: 'travel', prompt: 'How hot will Oaxaca be? I burn easily.' },
  { to: 'travel', prompt: 'Hand luggage only to Lisbon. Can I leave the jacket at home?' },
  { to: 'travel', prompt: 'My conference in Edinburgh ends on Thursday. Is it worth staying on?' },
  { to: 'coordinator', brief: 'お客様向けに、手荷物配送サービスのお知らせを書いてください。' },
  { to: 'coordinator', brief: 'Write a newsletter item for subscribers on why night trains are filling up.' },
  {
    to: 'coordinator',
    brief: 'Explain the new refund policy in plain words.',
    answer: 'Everyone with an open booking.',
  },
  { to: 'coordinator', brief: 'Write release notes for app users about offline mode.' },
];
