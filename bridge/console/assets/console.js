// The frame around the views: routing, polling, search, and contact with the bridge.
//
// A view is made from the URL's parameters. It has a title and render(status),
// and may have poll(signal), which returns the milliseconds until the next poll.
// A button with data-action="x" calls the view's x().

import { get, now, setClock } from './api.js';
import { h, patch, visible } from './dom.js';
import { age, href, notice, secondsSince, sentence, state } from './format.js';
import { present, serverState } from './health.js';
import { Backlog } from './views/backlog.js';
import { Events } from './views/events.js';
import { Overview } from './views/overview.js';
import { Payments } from './views/payments.js';
import { Record } from './views/record.js';
import { Search } from './views/search.js';

const views = new Map([
  ['', Overview], ['payments', Payments], ['events', Events], ['backlog', Backlog], ['search', Search], ['resource', Search], ['record', Record],
]);
const refreshEvery = 2000;
const statusTimeout = 3000;
// What has not been confirmed for so many seconds is not shown as current.
const outdatedAfter = 7;

let status, contactError;
// page is the view that is open, with the name and parameters of its URL.
let page;
let polling = new AbortController();
// Going back to a list shows it as it was left.
const visited = new Map();

function render() {
  const contact = status && !contactError && secondsSince(status.now) < outdatedAfter;
  const current = contact && !page.error && secondsSince(page.updated ?? now()) < outdatedAfter;
  const troubles = contact ? present(status).length : 0;
  document.title = visible(`${troubles ? `(${troubles}) ` : ''}${status && !contact ? lostTitle() : page.view.title} · hookbus`);
  patch(document.body, [
    renderHeader(contact),
    h('main', { tabindex: -1 },
      h('div.alerts', { role: 'alert' }, contact ? page.error && notice('bad', sentence(page.error)) : renderLostContact()),
      status && h('div.view', { 'data-key': page.key }, page.view.render(contact ? status : null, current))),
  ]);
}

function renderHeader(contact) {
  const tab = (name, label) => h('a', { href: href(name), 'data-key': label, 'aria-current': page.name === name && 'page' }, label);
  const server = (name, label) => {
    const [text, tone] = contact ? serverState(status, name) : ['unknown', ''];
    return state(`${label} ${text}`, tone);
  };
  return h('header.top',
    h('a.brand', { href: href('') }, h('img', { src: 'assets/icon.svg', alt: '', width: 26, height: 26 }), 'hookbus'),
    h('nav', tab('', 'Overview'), status?.database && tab('payments', 'Payments'), tab('events', 'Events'), tab('backlog', 'Backlog')),
    h('form.search', { role: 'search', 'data-view': 'search' },
      h('input', {
        name: 'id', type: 'search', value: page.params.id ?? '', required: true, autocomplete: 'off', spellcheck: 'false',
        placeholder: 'Payment, order, customer…', 'aria-label': 'Any id', 'aria-keyshortcuts': '/',
      }),
      h('button', 'Search')),
    h('div.servers', server('kafka', 'Kafka'), server('redis', 'Redis')));
}

const lostTitle = () => contactError?.status === 401 ? 'Signed out' : 'Contact lost';

function renderLostContact() {
  if (!status && !contactError) return null;
  return notice('bad', h('strong', `${lostTitle()}. `), sentence(contactError?.message ?? 'the bridge does not answer'),
    status && ` The last answer was ${age(status.now)} ago, so nothing here is known to be current.`);
}

async function pollStatus() {
  try {
    status = await get('status', {}, null, statusTimeout);
    setClock(status.now);
    contactError = null;
  } catch (error) {
    contactError = error;
  }
  render();
  setTimeout(pollStatus, refreshEvery);
}

// pollView ends the polling that is under way, and with it any search, and starts again.
async function pollView() {
  polling.abort();
  const { signal } = polling = new AbortController();
  for (const polled = page; polled.view.poll && !signal.aborted;) {
    let wait = refreshEvery;
    try {
      wait = await polled.view.poll(signal) ?? refreshEvery;
      Object.assign(polled, { error: null, updated: status ? now() : null });
    } catch (error) {
      if (!signal.aborted) polled.error = error.message;
    }
    render();
    if (wait === Infinity) return;
    await new Promise(resolve => setTimeout(resolve, wait));
  }
}

const links = () => [...document.querySelectorAll('main .view a')];

function navigate() {
  const [, name = '', search] = location.hash.match(/^#\/([^?]*)\??(.*)/) ?? [];
  const params = Object.fromEntries(new URLSearchParams(search));
  if (page?.view.restorable) visited.set(page.key, { ...page, scroll: scrollY, focus: links().indexOf(document.activeElement) });
  if (visited.size > 20) visited.delete(visited.keys().next().value);
  if (!history.state) history.replaceState(String(Math.random()), '');
  const sameView = page?.name === name;
  page = visited.get(history.state) ?? { key: history.state, name, params, view: new (views.get(name) ?? Overview)(params, name) };

  const focused = document.activeElement?.name;
  render();
  for (const form of document.forms) form.reset();
  if (sameView && focused) document.querySelector(`main [name="${focused}"]`)?.focus();
  links()[page.focus]?.focus({ preventScroll: true });
  if (document.activeElement === document.body) document.querySelector('main').focus({ preventScroll: true });
  scrollTo(0, page.scroll ?? 0);
  pollView();
}

document.addEventListener('submit', event => {
  event.preventDefault();
  location.hash = href(event.target.dataset.view, Object.fromEntries([...new FormData(event.target)].map(([name, value]) => [name, value.trim()])));
});
document.addEventListener('change', event => event.target.matches('select') && event.target.form.requestSubmit());
document.addEventListener('click', event => {
  const action = event.target.closest('[data-action]')?.dataset.action;
  const row = event.target.closest('[data-href]');
  if (action) {
    page.view[action]();
    render();
    pollView();
  } else if (row && !event.target.closest('a') && getSelection().isCollapsed) {
    row.querySelector('a').focus({ preventScroll: true }); // Back returns to it.
    location.hash = row.dataset.href;
  }
});
document.addEventListener('keydown', event => {
  if (event.key === '/' && !event.target.matches('input, select')) {
    event.preventDefault();
    document.querySelector('.search input').select();
  }
});
history.scrollRestoration = 'manual';
addEventListener('hashchange', navigate);
setInterval(render, 1000);
navigate();
pollStatus();
