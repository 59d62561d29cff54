// Answers Material's search box, in place of its own worker. It fetches the index only when someone searches, stems
// the words on both sides, reads American spellings as British ones, and leads to the section that matched.

const [READY, QUERY, RESULT] = [1, 2, 3]; // Material's messages
const WORD = /[\p{L}\p{N}]+(?:\.\d+)?/gu;
const MOST_PAGES = 10;
const TEASER = 45; // words

const british = (word) => word.replace(/(?<=\w{3}[iy])z(?=ation|e|ing)/, "s").replace(/(?<=neighb|behavi|\bcol)or/, "our");
const stemOf = (word) => lunr.stemmer(new lunr.Token(british(word.toLowerCase()))).toString();
const isTelling = (word) => !/^(how|does|do|use|using)$/i.test(word) && lunr.stopWordFilter(new lunr.Token(word.toLowerCase()));
const withoutTags = (html) => html.replace(/<[^>]*>/g, " ");
const wordsOf = (html) => withoutTags(html).replace(/&#?\w+;/g, " ").match(WORD) ?? [];
const stemsOf = (html) => wordsOf(html).filter(isTelling).map(stemOf);

async function load() {
  importScripts("lunr.js");
  const { docs } = await (await fetch("../search/search_index.json")).json();
  const pageTitles = new Map(docs.map(({ location, title }) => [location, title]));
  const sections = docs.map((doc) => {
    const page = doc.location.split("#")[0];
    const prose = doc.text.replace(/<pre>.*?<\/pre>/gs, " ");
    const code = doc.text.match(/<pre>.*?<\/pre>/gs)?.join(" ") ?? "";
    const fields = { title: stemsOf(doc.title), page: stemsOf(pageTitles.get(page) ?? ""), prose: stemsOf(prose), code: stemsOf(code) };
    return { ...doc, page, pageTitle: pageTitles.get(page) ?? doc.title, prose, fields };
  });
  const index = lunr(function () {
    this.pipeline.reset();
    this.searchPipeline.reset();
    this.b(0.5); // a long section is little the worse for it
    for (const [name, boost] of Object.entries({ title: 2.5, page: 0.7, prose: 1, code: 0.3 })) this.field(name, { boost });
    sections.forEach(({ fields }, id) => this.add({ id, ...fields }));
  });
  return { index, sections };
}

/** The index's stems for a word: its own, or else those that it begins, or else those one slip away. */
function readings(index, word) {
  const stem = stemOf(word);
  if (index.invertedIndex[stem]) return [stem];
  const near = (set) => index.tokenSet.intersect(set).toArray();
  const begun = near(lunr.TokenSet.fromString(`${stem}*`));
  const cutShort = [...stem].map((_, at) => stem.slice(0, at)).findLast((start) => start.length > Math.max(4, stem.length - 3) && index.invertedIndex[start]);
  return begun.length ? begun.slice(0, 20) : cutShort ? [cutShort] : stem.length > 4 ? near(lunr.TokenSet.fromFuzzyString(stem, 1)) : [];
}

/** The share of the query's neighbouring words that are neighbours in these stems too. */
function closeness(terms, stems) {
  const pairs = terms.slice(1).map((term, at) => [terms[at].stems, term.stems]);
  const found = pairs.filter(([first, second]) => stems.some((stem, at) => first.includes(stem) && second.includes(stems[at + 1])));
  return found.length / (pairs.length || 1);
}

function marked(html, stems) {
  return html.replace(new RegExp(`<[^>]*>|&#?\\w+;|(${WORD.source})`, "gu"), (all, word) => (word && stems.has(stemOf(word)) ? `<mark>${word}</mark>` : all));
}

/** The passage that holds most of the stems, from the start of a sentence. */
function teaser(section, stems) {
  const words = withoutTags(section.prose.trim() ? section.prose : section.text).trim().split(/\s+/);
  const passages = words.flatMap((_, at) => (at === 0 || /[.?!:]$/.test(words[at - 1]) ? [words.slice(at, at + TEASER)] : []));
  const held = (some) => new Set(stemsOf(some.join(" ")).filter((stem) => stems.has(stem))).size;
  const merits = passages.map((passage) => held(passage) + held(passage.slice(0, 15)) / 2);
  const best = passages[merits.indexOf(Math.max(...merits))];
  return `<p>${marked(best.join(" ").replace(/ (?=[,.;:?)])/g, ""), stems)}${best.length === TEASER ? " …" : ""}</p>`;
}

function search({ index, sections }, query) {
  const words = query.match(WORD) ?? [];
  const terms = (words.some(isTelling) ? words.filter(isTelling) : words).slice(0, 20).map((word) => ({ word, stems: readings(index, word) }));
  const stems = new Set(terms.flatMap((term) => term.stems));
  if (!stems.size) return [];
  const hits = index.query((wanted) => wanted.term([...stems])).map(({ ref, score, matchData }) => {
    const section = sections[ref];
    const found = terms.filter((term) => term.stems.some((stem) => stem in matchData.metadata));
    const phrase = 1 + closeness(terms, section.fields.prose) + closeness(terms, section.fields.title);
    return { section, found, score: score * phrase * (found.length / terms.length) ** 2 * (section.boost ?? 1) };
  });
  const pages = Map.groupBy(hits.sort((a, b) => b.score - a.score), (hit) => hit.section.page);
  return [...pages.values()].slice(0, MOST_PAGES).map((some) => {
    const items = some.slice(0, 4).map(({ section, found, score }) => ({
      location: section.location,
      title: marked(section.title, stems),
      text: teaser(section, stems),
      terms: Object.fromEntries(terms.map((term) => [term.word, found.includes(term)])),
      score,
    }));
    // Material heads a page's results with the page itself, or failing that with the last of them.
    const [best, ...others] = items;
    const within = others.filter(({ location }) => location.includes("#"));
    return best.location.includes("#") ? [best, ...within, { ...best, title: some[0].section.pageTitle }] : [best, ...within];
  });
}

let loading;
let latest;
self.onmessage = async ({ data: { type, data: query } }) => {
  if (type !== QUERY) return;
  latest = query;
  const loaded = query.trim() && (await (loading ??= load()).catch(() => (loading = null))); // the next letter tries again
  if (query === latest) postMessage({ type: RESULT, data: { items: loaded ? search(loaded, query) : [] } });
};
postMessage({ type: READY });
