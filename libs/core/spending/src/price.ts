/** X's pay-per-use list price. Other plans have a monthly price instead. */
export const USD_PER_TWEET = 0.005;
