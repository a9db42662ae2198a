// The words and tones of the states that the bridge gives. What needs attention is its judgement.

import { sum } from './format.js';

export const endpointStates = {
  failing: ['Failing', 'bad'],
  rejecting: ['Rejecting', 'bad'],
  troubled: ['Some errors', 'warn'],
  receiving: ['Receiving', 'good'],
  quiet: ['Quiet', ''],
};

// serverState is that of 'kafka' or 'redis', as all running replicas see it.
export function serverState({ replicas }, server) {
  const down = replicas.filter(replica => !replica[server]).length;
  if (down === 0) return ['up', 'good'];
  return [down === replicas.length ? 'down' : `down for ${down} of ${replicas.length} replicas`, 'bad'];
}

export const groupState = ({ state, lag }) => ({
  'caught up': ['Caught up', 'good'],
  reading: ['Reading', 'good'],
  behind: ['Behind', 'bad'],
  'has not committed': ['Has not committed', 'warn'],
  'not running': ['Not running', lag ? 'warn' : ''],
})[state];

export const topicsOf = (status, role) => status.topics?.filter(topic => topic.role === role) ?? [];

export const stuck = buffer => sum(buffer.endpoints ?? [], e => e.stuck);

export const waiting = buffer => sum(buffer.endpoints ?? [], e => e.events) - stuck(buffer);

export const present = status => status.concerns.filter(concern => concern.tone !== 'past');
