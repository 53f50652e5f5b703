//! `clockscope record`, on real libraries.
