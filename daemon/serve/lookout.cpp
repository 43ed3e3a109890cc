#include "serve/lookout.hpp"

#include "state/job_lock.hpp"

namespace floodmark::serve {

Lookout::Lookout(asio::io_context& loop, Jobs& jobs, const Coordinator& coordinator,
                 StoreThread& store, bool is_store_shared)
    : loop_(&loop),
      jobs_(&jobs),
      coordinator_(&coordinator),
      store_(&store),
      is_store_shared_(is_store_shared),
      ticker_(loop),
      patience_(loop) {
  jobs.on_record([this](const std::string& job) {
    if (announcements_.is_end_urgent(job)) announce();
  });
  tick();
}

void Lookout::configure(std::vector<Webhook> webhooks, bool keeps_house) {
  webhooks_ = std::move(webhooks);
  posts_notices_ = keeps_house && !webhooks_.empty() && !is_stopping_;
  if (!posts_notices_) outboxes_.reset();
  announce();
}

void Lookout::stop() {
  is_stopping_ = true;
  ticker_.cancel();
  configure({}, false);
}

void Lookout::tick() {
  ticker_.expires_after(state::kAnnouncementInterval);
  ticker_.async_wait([this](const ErrorCode& /*cancelled*/) {
    if (is_stopping_) return;
    if (announcements_under_way_ == 0) announce();
    if (posts_notices_ && !outboxes_) open_outboxes();
    if (outboxes_) {
      refresh([this] {
        if (outboxes_) outboxes_->update(webhooks_, jobs_->healths(jobs_->facts()));
      });
    }
    tick();
  });
}

// One that fails is made up for by the next.
void Lookout::announce() {
  if (coordinator_->has_lost_the_store()) return;
  const auto presence = announcements_.next(is_stopping_ ? Activities{} : jobs_->own_activities(),
                                            !webhooks_.empty());
  if (!presence) return;
  ++announcements_under_way_;
  store_->post([news = *presence](state::Store& store) { store.announce(news); },
               [this](const std::optional<Failure>& /*failure*/) { --announcements_under_way_; });
}

void Lookout::open_outboxes() {
  if (std::exchange(is_opening_outboxes_, true)) return;
  const auto stored = std::make_shared<std::string>();
  store_->post([stored](state::Store& store) { *stored = store.recall("", notify::kOutboxNote); },
               [this, stored](const std::optional<Failure>& failure) {
                 is_opening_outboxes_ = false;
                 if (failure || !posts_notices_) return;
                 outboxes_.emplace(*loop_, *stored, [this](const std::string& bytes) {
                   store_->post([bytes](state::Store& store) {
                     store.keep("", notify::kOutboxNote, bytes);
                   });
                 });
               });
}

void Lookout::refresh(std::function<void()> then) {
  if (coordinator_->has_lost_the_store() || is_stopping_) return then();
  if (waiting_.empty() && served_.empty()) {
    patience_.expires_after(std::chrono::seconds(1));
    patience_.async_wait([this](const ErrorCode& cancelled) {
      if (cancelled) return;
      std::ranges::move(std::exchange(waiting_, {}), std::back_inserter(served_));
      answer_callers();
    });
  }
  waiting_.push_back(std::move(then));
  if (!is_reading_) read();
}

void Lookout::read() {
  is_reading_ = true;
  served_ = std::exchange(waiting_, {});
  Names elsewhere = is_store_shared_ ? jobs_->names() : Names{};
  std::erase_if(elsewhere, [this](const std::string& job) { return jobs_->holds(job); });
  const auto facts = std::make_shared<Facts>();
  store_->post(
      [facts, elsewhere](state::Store& store) {
        *facts = store.facts();
        if (elsewhere.empty()) return;
        // A worker has its job's lock before its daemon has announced it.
        for (const std::string& job : state::locked_jobs(store.sql(), elsewhere))
          facts->activities.emplace(
              job, Activity{.phase = Activity::Phase::running, .since = current_time()});
      },
      [this, facts](const std::optional<Failure>& failure) {
        is_reading_ = false;
        if (!failure) jobs_->learn(std::move(*facts));
        if (waiting_.empty()) patience_.cancel();
        answer_callers();
        if (!waiting_.empty() && !is_reading_) read();
      });
}

void Lookout::answer_callers() {
  for (const auto& then : std::exchange(served_, {})) then();
}

}  // namespace floodmark::serve
