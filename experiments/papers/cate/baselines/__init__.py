"""The methods that the CatE paper compares with. Each gives a matrix with a row for each term."""
