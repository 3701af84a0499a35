/* bench/twin.yaml for SPIN, state for state as `settle check --no-reduce` explores it.
 *
 *   E, C   the budgets of edits and of crashes
 *   LIVE   three processes and the claim `live`, for pan -a -f; otherwise one process, which asserts `safe`
 *
 * One d_step is one step of settle's. A resourceVersion is a "stale" bit on a copy, and a uid an age: how many later
 * objects of that name are still referred to. There are two values, so a Mirror's generation gives its spec.value.
 */
#ifndef E
#define E 3
#endif
#ifndef C
#define C 1
#endif

#define VALUE(generation) (2 - ((generation) & 1))  /* 1 or 2; 0 is an absent object or status */
#define NOT_YET 3                                   /* the cache still has no such ConfigMap */

typedef Pair {                                      /* 21 bits */
  unsigned generation : 3 = 1; unsigned status : 2; /* the Mirror; generation 0 once it is deleted */
  unsigned data : 2;                                /* its ConfigMap */
  unsigned heldGeneration : 3; unsigned heldStatus : 2;  /* what lagging caches still have of each */
  unsigned heldData : 2; unsigned heldAge : 2;
  unsigned goneData : 2; unsigned goneAge : 2; unsigned goneStale : 1;  /* came and went while the cache lagged */
  unsigned queued : 1
}
Pair p[3];

#define IDLE 0
#define GET_MIRROR 1
#define GET_CONFIG 2
#define WRITE 3
/* The reconcile: its key, and the answers that it has had. */
unsigned pc : 2; unsigned key : 2;
unsigned seenGeneration : 3; unsigned seenStatus : 2; unsigned mirrorStale : 1;
unsigned seenData : 2; unsigned seenAge : 2; unsigned configStale : 1;
unsigned up : 1; unsigned edits : 3 = E; unsigned crashes : 2 = C;
hidden byte ages;

#define EACH(M) M(0) M(1) M(2)
#define MIRRORS_LAG (p[0].heldGeneration | p[1].heldGeneration | p[2].heldGeneration)
#define CONFIGS_LAG (p[0].heldData | p[1].heldData | p[2].heldData | p[0].goneData | p[1].goneData | p[2].goneData)
#define DONE pc = IDLE; key = 0; seenGeneration = 0; seenStatus = 0; mirrorStale = 0; \
             seenData = 0; seenAge = 0; configStale = 0

/* Each write has two forms: the cache gets the event at once (lag 0), or holds the old object back (lag 1). */
#define MIRROR_MAY(lag) (lag -> up : !MIRRORS_LAG)
#define CONFIG_MAY(lag) (lag -> up : !CONFIGS_LAG)

inline mirrorChanges(k, lag) {
  if
  :: lag && !p[k].heldGeneration -> p[k].heldGeneration = p[k].generation; p[k].heldStatus = p[k].status
  :: !lag -> p[k].queued = up
  :: else
  fi;
  mirrorStale = mirrorStale | (key == k && pc >= GET_CONFIG)
}

inline configChanges(k, lag) {
  if
  :: lag && !p[k].heldData -> p[k].heldData = (p[k].data -> p[k].data : NOT_YET)
  :: !lag -> p[k].queued = up
  :: else
  fi;
  p[k].goneStale = (p[k].goneData != 0);
  configStale = configStale | (key == k && seenData != 0)
}

/* A new ConfigMap makes the uids that are still held one older, and closes the gaps between them. */
#define HOLDS_CONFIG(k) (p[k].heldData % NOT_YET != 0)
#define OLDER(age) (1 + (age > 0 && (ages & 1)) + (age > 1 && (ages & 2)) + (age > 2 && (ages & 4)))
inline newUid(k) {
  ages = (HOLDS_CONFIG(k) << p[k].heldAge) | ((p[k].goneData != 0) << p[k].goneAge);
  p[k].heldAge = (HOLDS_CONFIG(k) -> OLDER(p[k].heldAge) : 0);
  p[k].goneAge = (p[k].goneData -> OLDER(p[k].goneAge) : 0)
}

#define WANTED VALUE(seenGeneration)
#define CREATES (!seenData && !p[key].data)
#define UPDATES (seenData && seenData != WANTED && !configStale)
#define REPORTS (seenData == WANTED && !mirrorStale)

inline getMirror() {
  mirrorStale = (p[key].heldGeneration != 0);
  seenGeneration = (mirrorStale -> p[key].heldGeneration : p[key].generation);
  seenStatus = (mirrorStale -> p[key].heldStatus : p[key].status);
  if :: seenGeneration -> pc = GET_CONFIG :: else -> DONE fi
}

inline getConfig() {
  configStale = HOLDS_CONFIG(key);
  seenData = (p[key].heldData -> p[key].heldData % NOT_YET : p[key].data);
  seenAge = p[key].heldAge;
  assert(!seenAge || configStale);  /* also keeps SPIN from dropping seenAge as never read */
  if :: seenData == WANTED && seenStatus == WANTED -> DONE :: else -> pc = WRITE fi
}

#define DEQUEUE(k) :: d_step { pc == IDLE && p[k].queued -> p[k].queued = 0; pc = GET_MIRROR; key = k }
#define WRITES(lag) \
  :: d_step { pc == WRITE && CREATES && CONFIG_MAY(lag) -> newUid(key); configChanges(key, lag); \
       p[key].data = WANTED; DONE } \
  :: d_step { pc == WRITE && UPDATES && CONFIG_MAY(lag) -> configChanges(key, lag); p[key].data = WANTED; DONE } \
  :: d_step { pc == WRITE && REPORTS && MIRROR_MAY(lag) -> assert(p[key].data); mirrorChanges(key, lag); \
       p[key].status = WANTED; DONE }
#define LIST(k) p[k].queued = (p[k].generation || p[k].data);
#define OPERATOR EACH(DEQUEUE) WRITES(0) WRITES(1) \
  :: d_step { pc == GET_MIRROR -> getMirror() } \
  :: d_step { pc == GET_CONFIG -> getConfig() } \
  :: d_step { pc == WRITE && !CREATES && !UPDATES && !REPORTS -> p[key].queued = 1; DONE } /* AlreadyExists, Conflict */ \
  :: d_step { !up -> up = 1; EACH(LIST) }

#define FORGET_MIRROR(k) p[k].heldGeneration = 0; p[k].heldStatus = 0;
#define FORGET_CONFIG(k) p[k].heldData = 0; p[k].heldAge = 0; p[k].goneData = 0; p[k].goneAge = 0; p[k].goneStale = 0;
#define SYNC_MIRROR(k) p[k].queued = (p[k].queued || p[k].heldGeneration); FORGET_MIRROR(k)
#define SYNC_CONFIG(k) p[k].queued = (p[k].queued || p[k].heldData || p[k].goneData); FORGET_CONFIG(k)
#define MIRROR_WATCH :: d_step { MIRRORS_LAG -> EACH(SYNC_MIRROR) }
#define CONFIG_WATCH :: d_step { CONFIGS_LAG -> EACH(SYNC_CONFIG) }

#define COLLECT(k, lag) :: d_step { !p[k].generation && p[k].data && CONFIG_MAY(lag) -> configChanges(k, lag); \
  if \
  :: p[k].heldData == NOT_YET -> p[k].heldData = 0; p[k].goneData = (p[k].goneData -> p[k].goneData : p[k].data) \
  :: else \
  fi; p[k].data = 0 }
#define COLLECTOR(k) COLLECT(k, 0) COLLECT(k, 1)

#define EDIT(k, lag) \
  :: d_step { edits && p[k].generation && MIRROR_MAY(lag) -> edits--; mirrorChanges(k, lag); p[k].generation++ } \
  :: d_step { edits && p[k].generation && MIRROR_MAY(lag) -> edits--; mirrorChanges(k, lag); \
       p[k].generation = 0; p[k].status = 0 }
#define USER(k) EDIT(k, 0) EDIT(k, 1)
#define WIPE(k) FORGET_MIRROR(k) FORGET_CONFIG(k) p[k].queued = 0;
#define ENVIRONMENT EACH(USER) :: d_step { crashes && up -> crashes--; up = 0; EACH(WIPE) DONE }

#ifdef LIVE
active proctype operator() { end: do OPERATOR EACH(COLLECTOR) od }
active proctype configs()  { end: do CONFIG_WATCH od }
/* The last step gives up the budgets, so that fairness does not force them to be spent. */
active proctype inputs()   { end: do MIRROR_WATCH ENVIRONMENT :: d_step { edits || crashes -> edits = 0; crashes = 0 } od }

#define SETTLED(k) && (p[k].generation && p[k].data == VALUE(p[k].generation) && p[k].status == p[k].data || \
                       !p[k].generation && !p[k].data)
ltl live { <> [] (true EACH(SETTLED)) }
#else
active proctype all() { end: do OPERATOR EACH(COLLECTOR) MIRROR_WATCH CONFIG_WATCH ENVIRONMENT od }
#endif
