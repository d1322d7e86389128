//! Keeps the cost of all workers together under `max-budget-usd`.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::prices::Price;
use super::provider::Usage;
use crate::model::Spend;

pub struct Budget {
    price: Price,
    limit: f64,
    account: Mutex<Account>,
    released: Condvar,
}

#[derive(Default)]
struct Account {
    spend: Spend,
    /// The most that the requests under way can cost.
    reserved: f64,
    requests: usize,
}

/// Money set aside for one request, until this is dropped.
pub struct Reservation<'a> {
    budget: &'a Budget,
    dollars: f64,
}

impl Budget {
    pub fn new(price: Price, limit: f64) -> Self {
        Self { price, limit, account: Mutex::default(), released: Condvar::new() }
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sets aside the most that a request can cost, waiting for other requests where that would make room.
    pub fn reserve(&self, most: Usage) -> Option<Reservation<'_>> {
        let dollars = self.price.dollars(most);
        let is_short = |account: &Account| account.spend.usd + account.reserved + dollars > self.limit;
        let waited = self.released.wait_while(self.account(), |account| account.requests > 0 && is_short(account));
        let mut account = waited.unwrap_or_else(PoisonError::into_inner);
        if is_short(&account) {
            return None;
        }
        account.reserved += dollars;
        account.requests += 1;
        Some(Reservation { budget: self, dollars })
    }

    pub fn spend(&self) -> Spend {
        self.account().spend.clone()
    }
}

impl Reservation<'_> {
    pub fn charge(&self, usage: Usage) {
        let spend = &mut self.budget.account().spend;
        spend.usd += self.budget.price.dollars(usage);
        spend.input_tokens = spend.input_tokens.saturating_add(usage.all_input());
        spend.output_tokens = spend.output_tokens.saturating_add(usage.output);
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut account = self.budget.account();
        account.requests -= 1;
        account.reserved = if account.requests == 0 { 0.0 } else { account.reserved - self.dollars };
        self.budget.released.notify_all();
    }
}
