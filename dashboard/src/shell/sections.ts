import { Bell, Bot, ChartNoAxesGantt, LayoutDashboard, MessagesSquare, Stethoscope } from 'lucide-react';

/** `letter` leads there after G. */
export const SECTIONS = [
  { to: '/', label: 'Overview', Icon: LayoutDashboard, letter: 'O' },
  { to: '/alerts', label: 'Alerts', Icon: Bell, letter: 'L' },
  { to: '/findings', label: 'Findings', Icon: Stethoscope, letter: 'F' },
  { to: '/conversations', label: 'Conversations', Icon: MessagesSquare, letter: 'C' },
  { to: '/agents', label: 'Agents', Icon: Bot, letter: 'A' },
  { to: '/traces', label: 'Traces', Icon: ChartNoAxesGantt, letter: 'T' },
];
