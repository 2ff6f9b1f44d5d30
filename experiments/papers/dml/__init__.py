"""The experiments of the DML-SeaNMF paper (Dang, Nguyen and Nguyen), for its tables."""
