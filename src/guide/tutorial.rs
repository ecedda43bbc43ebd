//! From a mutex to the real generator, one bug at a time.
//!
//! An ID here is a *slot*: a tick of the clock, above a sequence number of 12 bits. `6.1` is the second
//! slot of tick 6. A real ID has a node id too, which never changes and so is left out.
//!
//! The tests run every step under [loom](https://docs.rs/loom), which tries each order in which two
//! threads can take their turns. The generator has issued `5.0`. Then thread A asks for an ID, while
//! the clock ticks and thread B asks too. Each table is the shortest run that loom finds to go wrong.
//! To try a change of your own, edit `src/guide/steps` and run `cargo test -p rimeid-loom tutorial`.
//!
//! # 1. A mutex
//!
//! Most generators begin like this. They count within a tick, and start again at 0 in another.
//!
#![doc = step!("mutex")]
//!
#![doc = include_str!("steps/mutex.md")]
//!
//! `5.0` has been issued twice, and no clock went back: A only carried an old reading into the lock.
//! Reading the clock inside the lock hides that, until the day when the clock does go back.
//!
//! # 2. A number that only rises
//!
//! So let the clock be no more than advice. Keep one number, the *word*, which is the first slot that
//! has not been handed out. A call takes that slot, or the first of the clock's tick if that is higher.
//!
#![doc = step!("rising")]
//!
//! loom finds no duplicate, and no clock can cause one. A full tick needs no code either, since its
//! last slot plus one is the next tick's first. What is left is the lock:
//!
#![doc = include_str!("steps/rising.md")]
//!
//! If the system pauses the thread that holds the lock, every other caller waits as long as it does.
//! Code is *lock-free* when no paused thread can hold up the rest.
//!
//! # 3. Two atomics
//!
//! The obvious way to drop the lock gives the tick and the sequence an atomic each. `fetch_max(x)` raises
//! an atomic to `x` if it is lower, and `fetch_add(1)` adds one. Each is a single step, and returns the
//! value from *before* it.
//!
//! An operation also takes a *memory ordering*, which says what the thread is promised about *other*
//! memory. A mutex makes such a promise: whoever locks it sees all that the last holder wrote. `SeqCst`
//! promises the most, and `Relaxed` promises nothing. This step uses `SeqCst` throughout.
//!
#![doc = step!("two_atomics")]
//!
#![doc = include_str!("steps/two_atomics.md")]
//!
//! A has paired the old tick with the new tick's sequence, and issued `5.0` again. Each operation is
//! atomic, but a call needs two of them, and another thread can come in between. No memory ordering
//! helps with that.
//!
//! # 4. One atomic
//!
//! The word of step 2 holds both, so one operation can change both.
//!
#![doc = step!("one_word")]
//!
#![doc = include_str!("steps/one_word.md")]
//!
//! This is a lost update. A thread's store rests on a load that is no longer true.
//!
//! # 5. Compare and swap
//!
//! A compare-and-swap (CAS) stores only if the word is still what was loaded. If it is not, another
//! call has succeeded, and this one tries again.
//!
#![doc = step!("cas")]
//!
//! loom finds no duplicate, although the word is now `Relaxed`, the weakest ordering.
//!
//! **Why is `Relaxed` enough?** The changes to *one* atomic happen one after another, and all threads
//! agree on which came first, even with `Relaxed`. A CAS that succeeds has read the change just before
//! its own. So each slot is above the one before. A load may return an old value, but then the CAS fails,
//! and an old value cannot come back (the ABA problem), because the word never falls. A promise about
//! other memory would add nothing, since an ID is computed from the word alone.
//!
//! This step also has a `close`. A node id can pass from one process to another, and the two must never
//! use the same tick. So `close` stops the generator and returns the first tick that the next process may
//! use. From then on, no call may return an ID of that tick or a later one. Let B close the generator
//! while A is calling:
//!
#![doc = include_str!("steps/cas.md")]
//!
//! The next holder will issue `6.0` as well. This is the bug of step 3 again: the flag and the word
//! are two atomics, and A acted on one after it had checked the other.
//!
//! # 6. A gate
//!
//! The cure is the same too: let one atomic decide. A caller must *open* a tick before it returns an ID
//! of that tick, which it does by raising the *gate* past it. So the gate is 6 once tick 5 is open.
//! `close` raises the gate above all ticks, and returns its old value: the first tick that nobody opened.
//!
#![doc = step!("gate")]
//!
//! loom finds nothing wrong with this one. In the run above, B's `close` now finds the gate at 6 and gives
//! away the ticks from 6 on. A takes `6.0`, tries to open tick 6, finds `CLOSED` and returns `None`.
//!
//! **What stops an ID after `close`?** There are three kinds of call.
//!
//! - One that overlaps with `close` and *opens* a tick. Both change the gate, so one of them is first. If
//!   the opening is first, `close` learns of that tick and does not give it away. If `close` is first, the
//!   caller finds `CLOSED` and throws its slot away.
//! - One that overlaps with `close` in a tick that is *already open*. It only loads the gate, and may see
//!   the old value and return its ID. That is safe: the tick was opened before, so `close` has kept it.
//! - One that begins *after* `close` has returned, on that thread or on one that has heard of it, say
//!   through a channel. Even with `Relaxed` it cannot load an older gate. It finds `CLOSED`, and gets no ID.
//!
//! Within an open tick the gate costs one load, from a cache line that is written once a tick.
//!
//! # 7. The real thing
//!
//! [`Generator`](crate::Generator) is step 6 with four additions. Slots still come only from a word, so
//! no word repeats one.
//!
//! | Addition | Why |
//! |---|---|
//! | A *deadline* | Reading the wall clock costs more than all the rest. Whoever opens a tick notes what the CPU's counter will show when it ends, and later calls read only that counter. |
//! | *Policies* | Step 6 runs ahead of the clock without limit. A policy says whether to wait or fail when a tick is full or the clock is behind. |
//! | A *window* | A lease reserves ticks in a database or a directory that processes share, and only those may be opened. |
//! | *Shards* | Each core can have a word and a gate of its own. Two shards may hand out the same slot, but each puts its own number into the ID. |
//!
//! One order differs. Within an open tick, the real call loads the gate first, and then takes a slot of
//! that tick only. Step 5 failed because its caller could move on to a new tick after the check. This
//! caller cannot, and `close` keeps every tick that was opened.
//!
//! The [tour](super::tour) follows one call through that code.
