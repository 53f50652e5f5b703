//! What the timeline and the panels show, and sharing it.
