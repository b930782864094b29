#pragma once

/* Whether a stated risk was kept: "kept", "close" where the excess could be chance, "broken", or
 * "too short" where so few trials cannot tell. trials counts those that are about independent. */
const char *promise_verdict(double risk, double share, double trials);
