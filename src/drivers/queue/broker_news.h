#pragma once

/* What a batch's broker tells of its allocations and jobs. */

#include "drivers/queue/state.h"

extern const ChannelHandlers broker_news_handlers;

/* Ends the jobs that no broker has, by their records. Those with none are lost. */
void broker_news_lose_all(Broker *broker);
/* Forgets its allocations and jobs, and leaves them running. */
void broker_news_drop_all(Broker *broker);
