"""DML-SeaNMF: improve topics by learning a metric from them, or by regrouping them."""
